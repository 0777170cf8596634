"""Each model's error by the size of its training sample."""

TABLES = {
    "learning_curve": "model share rows training_loss held_out_loss held_out_r2 gain low high best verdict "
    "best_low best_high linear growth growth_low growth_high",
}
