"""What Flotsam keeps in the artist's file besides settings. These are released formats, and stay readable."""
