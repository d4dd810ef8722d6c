"""What the domains' operators, panels, preset menus and overlays are built from."""
