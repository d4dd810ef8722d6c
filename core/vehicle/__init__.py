"""Cars: a rigid chassis on sprung wheels, with an engine, tyres and a driver.

Read `settings` and `setup`. Before time zero: `fitting`, `assembly`, `tuning` (which fills the `records`), `route` and
`starting`. Then `domain` and `tick`, which calls `controls` (with `steering` and `pedals`), `ground`, `drivetrain`,
`suspension` and `tyres`. `motion` poses the artist's objects from the output.
"""
