serve:
  notify:
    format: slack
    url: ${SLACK_WEBHOOK_URL}
    public-url: https://loops.example.com
    loops: [refunds]
