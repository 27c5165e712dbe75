//! What a frame is drawn into: the host's render pass, or textures.

mod attachment;
mod formats;
mod handle;
mod host_shadows;
mod outputs;
mod pass;
mod request;

pub use self::attachment::Attachment;
pub use self::formats::{Formats, can_store, needs_encoding};
pub use self::handle::{Turn, ViewHandle};
pub use self::host_shadows::{HostShadows, is_readable_depth};
pub use self::outputs::{Outputs, sample_jitter};
pub use self::pass::Target;
pub use self::request::{Request, is_plain};
