"""`lz estimate`: what a run would cost on a cluster, and how long it would take."""
