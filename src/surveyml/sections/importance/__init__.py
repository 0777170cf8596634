"""What each variable is worth to each model, on held-out rows."""

TABLES = {
    "importance": "model variable loss_change low high rvi r2_change r2_low r2_high useful "
    "flexible_only reason method",
}
