"""What is made from the stream in `core/events.py`. The effects do not depend on each other, so read any first.

`debris` and `dust` use `rays`. `navigation` turns `spans` into a `walkable` surface. `bars`, `sound`, `markers` and
`export` stand alone. `forcing` has the shot's gravity and fields, and `tempo` maps frames to seconds.
"""
