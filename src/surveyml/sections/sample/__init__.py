"""Who was analysed: how the variables were read, which rows were lost, and the notes."""
