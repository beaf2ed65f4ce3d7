serve:
  notify:
    url: ${PAGER_URL}
    headers:
      Authorization: Bearer ${PAGER_KEY}
    public-url: https://example.com/loops
    body:
      subject: "{{title}}"
      details: { text: "{{summary}}", link: "{{link}}", requests: "{{count}}" }
