supervisor:
  failures: { above: 0.1, window: 10m }
  drift: false
  spend: { usd-per-day: 50, cheaper: [web_search] }
  tools:
    web_search: { when-down: fallback }
  loops:
    refunds:
      without-model: rules-only
      concurrency: { min: 2, max: 8 }
