"""What the task families share whose examples are chats, and whose answers are links."""
