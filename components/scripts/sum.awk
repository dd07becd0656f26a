# Adds up each key's numbers. Joining "" to a key keeps 1 and 1.0 apart.
BEGIN { FS = "\t" }
NR > 1 && $1 "" != key { printf "%s\t%.0f\n", key, total; total = 0 }
{ key = $1 ""; total += $2 }
END { if (NR) printf "%s\t%.0f\n", key, total }
