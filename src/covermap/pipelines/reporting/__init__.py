"""What people read: the validation pack, the workbook and the pictures."""
