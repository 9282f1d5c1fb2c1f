"""`make bench`: how many times faster than rdma-core 65, against each goal."""
