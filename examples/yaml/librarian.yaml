# yaml-language-server: $schema=../../schema/loopwright.schema.json
# An agent to talk to about the files in a folder: loopwright chat librarian.yaml --model ollama:qwen3
instructions: Answer from the files that you can read, and name the file.
memory: user
mcpServers:
  files:
    command: npx
    args: [-y, "@modelcontextprotocol/server-filesystem", "${NOTES_FOLDER:-.}"]
    trustAnnotations: true
    tools:
      write_file: { approval: true }
      edit_file: { approval: true }
      move_file: false
