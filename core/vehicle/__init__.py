"""Cars: a rigid chassis on sprung wheels, with an engine, tyres and a driver.

*Grip* is the friction coefficient between a tyre and the ground, and *lift* a wheel's travel up from its modelled
place.

Read `settings` and `setup`. Before time zero: `fitting`, `assembly`, `tables` (which fills the `records`), `route` and
`starting`. Then `domain`, `chassis` and `constraint`, which calls `controls` (with `steering` and `pedals`), `ground`,
`drivetrain`, `suspension` and `tyres`. `motion` poses the artist's objects from the output. The solver's constants are
in `tuning`.
"""
