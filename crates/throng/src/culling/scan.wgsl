// Turns a round's tallies into running sums, and gives each of its sections a stretch of the list.

const THREADS = 256u;

@compute @workgroup_size(THREADS)
fn scan(@builtin(local_invocation_index) thread: u32) {
    let round = load_round(call.subject);
    var next_entry = atomicLoad(&counts[TOTALS_ENTRIES]);
    let own = round.first_tally + TALLY_WORDS * stretch_of(thread, THREADS, round.tallies);
    var entries = 0u;
    for (var at = own.x; at < own.y; at += TALLY_WORDS) {
        entries += work[at];
    }
    let sums = sum_before(thread, THREADS, entries);
    entries = sums.x;
    for (var at = own.x; at < own.y; at += TALLY_WORDS) {
        let more = work[at];
        work[at] = entries;
        entries += more;
    }
    if thread == 0u {
        work[round.first_tally + TALLY_WORDS * round.tallies] = sums.y;
    }
    storageBarrier();
    let sections = for_all(thread, round.sections);
    for (var first = 0u; first < sections; first += THREADS) {
        let at = round.first_section + SECTION_WORDS * (first + thread);
        var count = 0u;
        if first + thread < round.sections {
            let section = load_section(at);
            count = work[section.first_tally + TALLY_WORDS * section.tallies] - work[section.first_tally];
        }
        // A section starts a block, so that no task has two pipelines.
        let starts = sum_before(thread, THREADS, (count + BLOCK - 1u) / BLOCK * BLOCK);
        if first + thread < round.sections {
            work[at + SECTION_FIRST_ENTRY] = next_entry + starts.x;
            work[at + SECTION_ENTRIES] = count;
        }
        next_entry += starts.y;
    }
    if thread == 0u {
        atomicStore(&counts[TOTALS_ENTRIES], next_entry);
    }
}
