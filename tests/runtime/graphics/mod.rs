//! Memory that is shared with Vulkan and OpenGL. These need Mesa's software renderers, or a GPU's drivers.

#[path = "../../../examples/particles/canvas.rs"]
mod canvas;
#[allow(dead_code, reason = "the example uses more")]
#[path = "../../../examples/particles/context.rs"]
mod context;
#[path = "../../../examples/particles/motion.rs"]
mod motion;

mod external;
mod gl;
mod vulkan;
