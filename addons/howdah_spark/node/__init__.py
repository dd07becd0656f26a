"""What runs on an executor, from the archives of one run. It never imports PySpark."""
