# yaml-language-server: $schema=../../schema/loopwright.schema.json
# One agent drafts a reply to a customer, a rule and a second agent check it, and a command files it.
# It needs a model: loopwright run replies.yaml letter.json --model deepseek:deepseek-chat
tools:
  file:
    command: [tee, -a, "${REPLIES_FILE:-replies.txt}"]
    stdin: |
      To {{ input.customer }}: {{ input.text }}
    key: "{{ input.id }}"

agents:
  writer:
    instructions: Reply to the customer's letter in a few friendly sentences.
    output: { text: text, mood: calm | upset }
    budget: { turns: 5 }
  reviewer:
    instructions: Pass the reply only if it answers the letter and promises nothing.

loops:
  reply:
    input: { id: text, customer: text, letter: text }
    maker: writer
    checkers:
      - check: size(work.text) <= 500
        fix: Use at most 500 characters.
      - reviewer
    act:
      task: file
      input: { id: "{{ input.id }}", customer: "{{ input.customer }}", text: "{{ work.text }}" }
    result: "{{ work }}"
