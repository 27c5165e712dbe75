//! Poses the figures that a round has listed, before they are drawn.

use wgpu::ComputePass;

use crate::gpu::binding::Bound;
use crate::plan::Setup;
use crate::plan::rounds::Round;
use crate::shader::flags::Flags;
use crate::shader::groups::Group;
use crate::shader::programs::Program;
use crate::shader::variant::{Key, Variant};
use crate::stage::{Binder, set_groups};

/// The kernels for a section with these flags, in a frame that fills these sheets.
pub fn kernels(section: Flags, sheets: Flags) -> [Key; 2] {
    let recalls = (sheets & Flags::MOTION).when(!section.contains(Flags::CASTERS));
    let flags = Flags::SKIN | Flags::RICH | (section & Flags::USER_TEXTURES) | recalls;
    ["claim_poses", "fill_palettes"].map(|entry| Variant::new(Program::Pose, flags).compute(entry))
}

pub fn pose(binder: &mut Binder<'_>, pass: &mut ComputePass<'_>, round: &Round, sheets: Flags) {
    let counts = [Bound::all(&binder.lists().counts)];
    for section in round.sections.iter().filter(|section| section.pose_workgroups > 0) {
        let setup = Setup { flags: Flags::empty(), ..section.setup };
        set_groups!(pass, binder.writing_groups(&setup, Group::Posing, &counts), setup.offsets);
        for key in kernels(section.setup.flags, sheets) {
            binder.dispatch(pass, key, [section.pose_workgroups, 1]);
        }
    }
}
