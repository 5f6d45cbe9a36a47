//! Removes checks by proof, under a precondition that the launch evaluates.
