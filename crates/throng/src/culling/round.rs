//! Records one round of culling.

use wgpu::ComputePass;

use crate::gpu::binding::Bound;
use crate::plan::rounds::{Dispatch, Round};
use crate::shader::flags::Flags;
use crate::shader::groups::Group;
use crate::shader::pipelines::Variant;
use crate::shader::programs::Program;
use crate::stage::{Binder, ListBuffers, set_groups};

pub fn cull(binder: &mut Binder<'_>, pass: &mut ComputePass<'_>, round: &Round, pyramids: &wgpu::Buffer) {
    let mut run = |dispatch: &Dispatch, variant, entry, workgroups| {
        let ListBuffers { work, list, counts } = binder.lists();
        let [records, extras, vertices, tables] = binder.pages(dispatch.setup.page, dispatch.vertex_page);
        let bound = [records, extras, vertices, Bound::all(pyramids), tables]
            .into_iter()
            .chain([work, list, counts].map(Bound::all));
        let groups = [binder.frame_group(Flags::empty()), binder.bind(Group::Cull, bound)];
        set_groups!(pass, groups, dispatch.setup.offsets);
        binder.dispatch(pass, variant, entry, workgroups);
    };
    for judge in &round.judges {
        run(judge, Variant::new(Program::Judge, judge.setup.flags), "judge", judge.workgroups);
    }
    run(&round.whole, Variant::new(Program::Scan, Flags::empty()), "scan", [1, 1]);
    for list in &round.lists {
        run(list, Variant::new(Program::List, list.setup.flags), "list_clusters", list.workgroups);
    }
}
