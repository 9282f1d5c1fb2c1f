"""`make conformance`: comparisons with rdma-core 65, and the real kernel driver."""
