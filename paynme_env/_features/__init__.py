"""The kernels behind `paynme_env.features`. Trained weights depend on every number made here."""
