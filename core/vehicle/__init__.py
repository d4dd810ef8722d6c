"""Cars: a rigid chassis on sprung wheels, with an engine, tyres and a driver."""
