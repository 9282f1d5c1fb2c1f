"""What the tests share: packages, the compiler, the mock host, the simulator, the guest."""
