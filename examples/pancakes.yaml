format: 1
holds:
  - "Messages: 1. Replies: 3. Calls, with their results: 2."
  - The content of workspace/pancakes.txt (46 B here)
  - The files that the thread made or changed, as they were at its end.
  - None of the keys in Clawgraph's settings. Any other secret in the above is there.
steps:
  - user: In pancakes.txt, change 2 eggs to 3 eggs.
  - reply: ""
    calls:
      - name: read_file
        args:
          path: ./pancakes.txt
        result: |-
          Pancakes
          200 g flour
          2 eggs
          300 ml milk
  - reply: ""
    calls:
      - name: edit_file
        args:
          path: ./pancakes.txt
          old_text: 2 eggs
          new_text: 3 eggs
        result: "Edited pancakes.txt: 1 replacement."
  - reply: The task is complete. The updated pancakes.txt file now contains 3 eggs.
    calls: []
before:
  workspace:
    folder: true
  workspace/pancakes.txt: |
    Pancakes
    200 g flour
    2 eggs
    300 ml milk
after:
  workspace/pancakes.txt: |
    Pancakes
    200 g flour
    3 eggs
    300 ml milk
