//! What only the interpreter reports. Its results are tested as those of any backend are.
