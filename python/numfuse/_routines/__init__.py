"""NumPy's long tail, a family to a file, composed of the primitives so that it fuses and runs on every device."""
