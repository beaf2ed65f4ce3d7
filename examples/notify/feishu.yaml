serve:
  notify:
    format: feishu
    url: ${FEISHU_WEBHOOK_URL}
    secret: ${FEISHU_SECRET} # only if the bot has signature verification on
    public-url: https://loops.example.com
    lang: zh
