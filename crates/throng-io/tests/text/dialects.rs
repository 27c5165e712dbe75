//! One table, saved in many ways.

use throng_io::{DecimalMark, PlacementsReader};

use crate::{assert_mentions, positions, table};

const PLAIN: &str = "x,y,z,yaw,kind\n1234.5,2,-3.25,90,chêne\n0.125,0,7,0,oak\n";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn every_dialect_reads_as_the_plain_table() {
    let reader = PlacementsReader::new().group_by("kind", ["chêne"]).random_yaw(3);
    let expected = reader.read(PLAIN.as_bytes()).unwrap();
    assert_eq!(positions(&expected.groups[0]), [[1234.5, 2.0, -3.25]]);
    assert_eq!(positions(&expected.batch), [[0.125, 0.0, 7.0]]);

    let european = PLAIN.replace(',', ";").replace('.', ",");
    let quoted = |text: &str, separator| {
        let line = |line: &str| format!("\"{}\"\n", line.replace(separator, "\",\""));
        text.lines().map(line).collect::<String>()
    };
    let texts = [
        european.clone(),
        european.replace("1234", "1.234"),
        european.replace("1234", "1\u{A0}234"),
        quoted(&european, ';'),
        quoted(PLAIN, ','),
        PLAIN.replace("1234.5", "\"1,234.5\""),
        PLAIN.replace("1234.5", "1.2345E+03").replace('-', "−"),
        PLAIN.replace("-3.25", "(3.25)").replace("1234.5", "1234.5 m"),
        PLAIN.replace(',', "\t"),
        PLAIN.replace(',', "  "),
        PLAIN.replace("x,y,z", "x (m),y (m),z (m)").replace(',', " "),
        PLAIN.replace(',', " , "),
        format!("sep=:\n{}", PLAIN.replace(',', ":")),
        format!("\u{FEFF}{PLAIN}"),
        format!("# {PLAIN}# the end\n"),
        PLAIN.replace('\n', "\r\n"),
        PLAIN.replace('\n', "\r"),
        PLAIN.replace('\n', ",\n\n,,,,\n  \n"),
        PLAIN.trim_end().to_owned(),
        PLAIN.replace("chêne", "CHÊNE").replace("x,y,z", "X,Y,Z").replace("kind", "Kind"),
        PLAIN.replace("x,y,z", "X (m),Pos Y [m],z_m"),
        PLAIN.replace("kind\n", "kind\nm,m,m,deg,\n"),
        PLAIN.replace("x,", "x (mm),").replace("1234.5", "1234500").replace("0.125", "125"),
        PLAIN.replace("oak", "\"an \"\"old\"\",\nold oak\""),
        PLAIN.replace("oak", "\"6 oak"),
        PLAIN.replace("oak", " \"oak, or ash\""),
        format!("{PLAIN}\x1a"),
        format!("Survey of 3 May, plot 7\nAxes, x, y\n\n{PLAIN}"),
    ];
    let encoded = [
        utf16(&format!("\u{FEFF}{PLAIN}"), u16::to_le_bytes),
        utf16(&format!("\u{FEFF}{european}"), u16::to_be_bytes),
        utf16(PLAIN, u16::to_le_bytes),
        PLAIN.chars().map(|c| c as u8).collect(),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain(encoded) {
        let (found, text) = (reader.read(&bytes[..]).unwrap(), String::from_utf8_lossy(&bytes));
        assert_eq!(found, expected, "{text}");
    }
}

#[test]
fn an_ambiguous_comma_is_named_and_can_be_settled() {
    let text = "x\ty\tz\n1,234\t2\t3\n";
    assert_eq!(positions(&table(text).batch), [[1.234, 2.0, 3.0]]);
    assert_mentions(&table(text).warnings[0], &["line 2", "1,234", "decimal = \".\""]);
    let settled = PlacementsReader::new().decimal_mark(DecimalMark::Point).read(text.as_bytes()).unwrap();
    assert_eq!((positions(&settled.batch), settled.warnings), (vec![[1234.0, 2.0, 3.0]], vec![]));
}

#[test]
fn a_decimal_comma_after_thousands_of_whole_numbers_is_still_one() {
    let found = table(format!("x;y;z\n{}1,500;2.500;0\n", "1;2;3\n".repeat(3000)));
    assert_eq!(positions(&found.batch)[3000], [1.5, 2.5, 0.0]);
}

#[test]
fn unquoted_decimal_commas_are_not_misread() {
    let error = PlacementsReader::new().read(&b"x,y,z\n1,5,2,5,3,5\n"[..]).unwrap_err();
    assert_mentions(error, &["line 2", "decimal commas"]);
}

#[test]
fn rows_and_line_numbers_survive_block_boundaries() {
    const ROWS: usize = 90_000;
    for (label, lines) in [("a label of some thirty letters", 1), ("\"two lines,\r\n9,9,9,in quotes\"", 2)] {
        let mut text = "x,y,z,label\r\n".to_owned();
        text.extend((0..ROWS).map(|row| format!("{row},0,0,{label}\r\n")));
        let found = table(text + "bad,0,0\r\n");
        assert!(positions(&found.batch).iter().map(|p| p[0]).eq((0..ROWS).map(|row| row as f64)));
        assert_mentions(&found.warnings[1], &["skipped 1 of", &format!("line {} ", ROWS * lines + 2)]);
    }
}

#[test]
fn numbers_are_rounded_as_the_standard_parser_rounds_them() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut number =
        || format!("{:.*}", random.usize(..12), (random.f64() - 0.5) * 10f64.powi(random.i32(0..9)));
    let numbers: Vec<_> = (0..5000).map(|_| number()).collect();
    let found = table(numbers.iter().fold("x,y,z\n".to_owned(), |text, x| text + x + ",0,0\n"));
    assert!(
        positions(&found.batch).iter().map(|p| p[0]).eq(numbers.iter().map(|x| x.parse::<f64>().unwrap()))
    );
}

#[test]
fn damage_never_gives_an_instance_that_is_not_finite() {
    let mut random = fastrand::Rng::with_seed(2);
    let sample =
        b"sep=,\nx (ft),y,z,yaw,sx,r,g,b\nft,m,m\n1.5,\"2,5\",3e2,90,2,1,0,0\r\n-4,(5),6 m,1e30,1,255,9,9\n";
    let mut rows = 0;
    for _ in 0..3000 {
        let mut bytes = sample[..random.usize(20..=sample.len())].to_vec();
        for _ in 0..random.usize(..5) {
            let at = random.usize(..bytes.len());
            bytes[at] = *random.choice(b"\",;\t \r\n.-e09(\0\xFF\xE2").unwrap();
        }
        let Ok(found) = PlacementsReader::new().read(&bytes[..]) else { continue };
        assert!(found.batch.iter().all(|(_, i)| i.transform().is_finite()), "{}", bytes.escape_ascii());
        rows += found.batch.len();
    }
    assert!(rows > 300, "only {rows} rows survived, which tests little");
}

#[test]
fn a_stray_quote_swallows_no_rows() {
    let found = table(
        "x,y,note,yaw\r\n0,0,\"6 oak,0\r\n1,0,\"7 ash,0\r\n2,0,\"a\r\nb\",0\r\n\r\n?,0,,0\r\n3,0,\"8 elm,0",
    );
    assert!(positions(&found.batch).iter().map(|at| at[0]).eq([0.0, 1.0, 2.0, 3.0]), "{found:?}");
    assert_mentions(&found.warnings[1], &["skipped 1 of 5", "line 7"]);
}

#[test]
fn western_text_is_known_wherever_it_first_comes() {
    let plain = "0,0,oak\n".repeat(600_000);
    for name in [
        "chêne",
        "Épicéa",
        "café",
        "Gemeine Föhre",
        "añil",
        "Süßkirsche",
        "rødgran",
        "ipê",
        "O’Brien",
        "20°",
        "cœur",
    ] {
        for before in ["", &plain].into_iter().take(if name == "chêne" { 2 } else { 1 }) {
            let text = format!("x,y,kind\n{before}1,2,{name}");
            let reader = PlacementsReader::new().group_by("kind", [name]);
            assert_eq!(
                reader.read(&*encoding_rs::WINDOWS_1252.encode(&text).0).unwrap().groups[0].len(),
                1,
                "{name}"
            );
        }
    }
}
