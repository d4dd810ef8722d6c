"""The command line: plans shots and runs each in a process of its own. Never imports bpy."""
