"""Solves the contacts of a tick.

Read `driver`, then `soft_step`, which sweeps `preparation` and `constraints` over the `batches`.
`bracing`, `hard_blows` and `knock_ons` each mend one weakness of that method.
"""
