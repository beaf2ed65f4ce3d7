// Tests never use a key, an address or a setting from the machine that runs them.
for (const name of Object.keys(process.env)) {
  if (/^(LOOPWRIGHT|OPENAI|ANTHROPIC|DEEPSEEK|OLLAMA|OTEL|AWS)_/.test(name) && name !== "LOOPWRIGHT_CORPUS")
    delete process.env[name];
}
