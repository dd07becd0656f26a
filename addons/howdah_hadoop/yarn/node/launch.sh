# What Hadoop runs for every task. Streaming turns the job's properties into variables.

"$howdah_python" -I -S -B -X utf8 "${0%/*}/launch.py"
status=$?
# A launcher that has taken on the task has made this folder.
[ -d howdah-scratch ] && exit $status

# Without a fit Python nothing here can write to HDFS, so a counter's name carries the reason.
found=$("$howdah_python" -I -S -B "${0%/*}/describe.py") || found=none
echo "reporter:counter:howdah.unfit,$found,1" >&2
# The submitter ends the application when it sees that. Another attempt would fare no better.
sleep 30
exit 78
