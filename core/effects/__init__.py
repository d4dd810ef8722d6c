"""What is made from the stream of events: debris, dust, sound, navigation, markers and an export."""
