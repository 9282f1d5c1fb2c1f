"""The Rust tests and the struct layouts on other architectures, under qemu-user."""
