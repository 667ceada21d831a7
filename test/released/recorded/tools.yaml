# Recorded from the released commit. Do not edit: see ../README.md.
read_file:
  - $.encoding is string
  - $.encoding may be left out
  - $.limit is number
  - $.limit may be left out
  - $.offset is number
  - $.offset may be left out
  - $.path is string
list_directory:
  - $.path is string
  - $.path may be left out
search_files:
  - $.glob is string
  - $.glob may be left out
  - $.path is string
  - $.path may be left out
  - $.pattern is string
write_file:
  - $.content is string
  - $.path is string
edit_file:
  - $.encoding is string
  - $.encoding may be left out
  - $.new_text is string
  - $.old_text is string
  - $.path is string
  - $.replace_all is boolean
  - $.replace_all may be left out
shell:
  - $.background is boolean
  - $.background may be left out
  - $.command is string
  - $.cwd is string
  - $.cwd may be left out
  - $.purpose is string
  - $.purpose may be left out
  - $.timeout is number
  - $.timeout may be left out
job:
  - $.action is string
  - $.action may be list
  - $.action may be output
  - $.action may be stop
  - $.id is string
  - $.id may be left out
python:
  - $.args may be left out
  - $.args[] is string
  - $.code is string
  - $.code may be left out
  - $.cwd is string
  - $.cwd may be left out
  - $.file is string
  - $.file may be left out
  - $.packages may be left out
  - $.packages[] is string
  - $.purpose is string
  - $.purpose may be left out
  - $.timeout is number
  - $.timeout may be left out
browser:
  - $.accept is boolean
  - $.accept may be left out
  - $.action is string
  - $.action may be back
  - $.action may be click
  - $.action may be extract
  - $.action may be fill
  - $.action may be get_html
  - $.action may be hover
  - $.action may be navigate
  - $.action may be press
  - $.action may be screenshot
  - $.action may be scroll
  - $.action may be select
  - $.action may be snapshot
  - $.action may be tabs
  - $.action may be upload
  - $.action may be wait
  - $.offset is integer
  - $.offset may be left out
  - $.path is string
  - $.path may be left out
  - $.ref is string
  - $.ref may be left out
  - $.selector is string
  - $.selector may be left out
  - $.text is string
  - $.text may be left out
  - $.url is string
  - $.url may be left out
delegate:
  - $.task is string
read_skill:
  - $.name is string
move_files:
  - $.folder is string
  - $.moves[].files[] is string
  - $.moves[].into is string
  - $.moves[].into may be left out
  - $.moves[].rename is string
  - $.moves[].rename may be left out
search_skills:
  - $.query is string
inspect_skill:
  - $.source is string
install_skill:
  - $.id is string
remember:
  - $.add is string
  - $.add may be left out
  - $.remove is string
  - $.remove may be left out
search_threads:
  - $.words is string
add_schedule:
  - $.at is string
  - $.at may be left out
  - $.cron is string
  - $.cron may be left out
  - $.every_minutes is integer
  - $.every_minutes may be left out
  - $.task is string
  - $.time_zone is string
  - $.time_zone may be left out
list_schedules:
  - $ is object
remove_schedule:
  - $.id is string
