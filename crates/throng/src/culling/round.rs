//! Records one round of culling.

use wgpu::ComputePass;

use crate::gpu::binding::Bound;
use crate::plan::rounds::{Dispatch, Round};
use crate::shader::flags::Flags;
use crate::shader::groups::Group;
use crate::shader::programs::Program;
use crate::shader::variant::{Key, Variant};
use crate::stage::{Binder, ListBuffers, set_groups};

/// The kernels that judge, scan and list in a round with these flags.
pub fn kernels(pass: Flags) -> [Key; 3] {
    let scan = Variant::new(Program::Scan, Flags::empty()).compute("scan");
    [
        Variant::new(Program::Judge, pass).compute("judge"),
        scan,
        Variant::new(Program::List, pass).compute("list_clusters"),
    ]
}

pub fn cull(binder: &mut Binder<'_>, pass: &mut ComputePass<'_>, round: &Round, pyramids: &wgpu::Buffer) {
    let mut run = |dispatch: &Dispatch, key: &Key, workgroups| {
        let ListBuffers { work, list, counts } = binder.lists();
        let [records, extras, vertices, tables] = binder.pages(dispatch.setup.page, dispatch.vertex_page);
        let bound = [records, extras, vertices, Bound::all(pyramids), tables]
            .into_iter()
            .chain([work, list, counts].map(Bound::all));
        let groups = [binder.frame_group(Flags::empty()), binder.bind(Group::Cull, bound)];
        set_groups!(pass, groups, dispatch.setup.offsets);
        binder.dispatch(pass, key.clone(), workgroups);
    };
    let [judge, scan, list] = kernels(round.whole.setup.flags);
    round.judges.iter().for_each(|dispatch| run(dispatch, &judge, dispatch.workgroups));
    run(&round.whole, &scan, [1, 1]);
    round.lists.iter().for_each(|dispatch| run(dispatch, &list, dispatch.workgroups));
}
