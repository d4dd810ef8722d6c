"""What the command line does inside Blender: one process opens, bakes and saves one shot for `batch`."""
