# Made-up tickets, written and labelled by a model, for the help pages in samples/support/knowledge.
# Under `answer`, each has words from the passage that answers it. The rules were tuned on these.
answer:
  请问怎么开电子发票？: 申请发票
  可以开发票吗: 申请发票
  你好，想问下多久能发货呀: 48 小时
  满多少包邮？: 满 99 元
  运费怎么算？: 满 99 元
  退款一般多久到账？: 原路退回
  你们的退款政策是什么？: 扣除运费
  请问退货需要什么条件？: 扣除运费
  我不想退款，想问一下怎么换货？: 申请换货
  台灯保修几年？: 保修 2 年
  水壶里有水垢怎么清除: 柠檬酸
  忘记密码了怎么办: 重置链接
  支持货到付款吗？: 银联卡
  怎么修改收货地址？: 改派
  在哪里查询物流？: 查看物流
  灯泡怎么更换？: E27
  能发往海外吗: 中国大陆
  How long is the warranty on a lamp?: 2 years
  What is your refund policy?: freight fee
  How long does a refund take?: original payment
  I don't want a refund. How do I descale the kettle?: citric acid
  No refund needed, how can I exchange it for another colour?: choose Exchange
  how do i reset my password: Forgot password
  Do you ship to other countries?: mainland China
  How much does shipping cost?: ¥99
  Hi there, could you tell me how to get an invoice? Thanks, Sam: Request invoice
  Which payment methods do you accept?: Alipay
  Can I change my delivery address?: redirect
  How can I track my parcel?: choose Track
  What bulb does the lamp take?: E27
  How long does delivery take?: 48 hours
  亲，下单以后几天能到啊: 48 小时
  买多少钱的东西可以免运费？: 满 99 元
  你好，公司报销要发票，在哪里申请？: 申请发票
  退货的话运费谁出？: 扣除运费
  签收几天内可以退货？: 扣除运费
  退款是退到哪里的: 原路退回
  颜色不喜欢可以换货吗？: 申请换货
  水壶保修多长时间: 保修 2 年
  进水了保修吗？: 保修 2 年
  用了两个月，壶底有白色水垢，如何除垢？: 柠檬酸
  台灯用什么型号的灯泡？: E27
  登录密码怎么重置: 重置链接
  可以用微信支付吗？: 银联卡
  快递单号在哪看: 查看物流
  香港可以配送吗？: 中国大陆
  Hello, I'm moving next week. Is it possible to change the delivery address?: redirect
  Is shipping free?: ¥99
  When will an order leave your warehouse?: 48 hours
  Do you deliver to Canada?: mainland China
  Where can I find the tracking number?: choose Track
  How many days do I have to return something?: freight fee
  Is there a fee for returns?: freight fee
  Can I swap it for a different size?: choose Exchange
  Does the warranty cover water damage?: 2 years
  What's the best way to get limescale out of the kettle?: citric acid
  I forgot my password, what should I do?: Forgot password
  Can I pay cash on delivery?: Alipay
  Do you accept WeChat Pay?: Alipay
  I need an invoice for my employer. How do I request one?: Request invoice
  Not after a refund, just curious how long the warranty is?: 2 years
refund:
  - 台灯不想要了，请帮我退款。订单 ORD-101
  - 订单 ORD-101 我要退款
  - 请把订单 ORD-101 退款。
  - 申请退款，订单号ORD-101
  - ORD-101 不要了，退钱吧
  - 拍错了，麻烦退一下款，订单 ORD-101
  - 订单ORD-101不用发了，给我退款
  - Please refund order ORD-101.
  - I would like a refund for order ORD-101.
  - I changed my mind and want my money back. Order ORD-101.
  - Can I get a refund for order ORD-101?
  - Could you please refund ORD-101? Thanks.
  - Cancel order ORD-101 and refund me.
  - I’d like to request a full refund on ORD-101
  - 你好，ORD-101 这单买重了，帮我退了吧
  - 订单号 ORD-101，不想要了，申请全额退款，谢谢
  - 还没发货吧？ORD-101 直接退款就行
  - 我想把 ORD-101 退掉
  - ORD-101 退款
  - 买错型号了，ORD-101 能帮我办理退款吗
  - Hi, I ordered ORD-101 by mistake. Please cancel it and give me a refund.
  - I no longer need the lamp (ORD-101). I'd like my money back please.
  - Refund request for order ORD-101
  - Would you be able to refund ORD-101?
  - I want to return ORD-101 and get a refund.
  - Kindly process the refund for ORD-101.
urgent:
  - 水壶烧水时底座冒烟，还有焦味。
  - 台灯漏电，孩子被电了一下，怎么退款？
  - 再不处理我就打12315
  - 我已经找律师了，请把订单 ORD-101 退款
  - 什么破东西，太差了
  - 转人工
  - 我要找真人客服，怎么开发票？
  - The lamp caught fire last night. What is your refund policy?
  - My son burned his hand on the kettle handle.
  - My lawyer will be in touch.
  - Refund ORD-101 or I will file a chargeback.
  - This is unacceptable. How long does delivery take?
  - WHERE IS MY PARCEL I HAVE BEEN WAITING FOR WEEKS
  - Can I speak to a real person please?
  - Someone hacked my account, how do I reset my password?
  - 灯座摸着烫手，还有一股塑料烧着的味道
  - 水壶把手断了，开水洒了我一腿
  - 你们这是虚假宣传，我要去告
  - 等了半个月了，你们到底还做不做生意
  - 别给我发自动回复，叫个人来
  - 客服态度太差，我要投诉
  - The plug gets really hot and there's a burning smell.
  - The glass shade shattered and a piece went in my daughter's eye.
  - I'll be reporting you to the authorities.
  - I have had it with you people. Two weeks and nothing.
  - Stop sending me automated replies, I need someone to call me.
  - Worst service ever. How do I get an invoice?
person:
  - 你们在成都有线下门店吗？
  - 台灯有没有蓝色的？
  - 水壶的容量是多少？
  - 我不想退款
  - 订单 ORD-101 不用退款了
  - 订单 ORD-101 的退款怎么还没到账？
  - 订单 ORD-101 再不发货我就退款
  - 请取消订单 ORD-101 的退款申请
  - 谢谢
  - 发票抬头写错了能改吗？
  - I don't want a refund for order ORD-101.
  - Please do not refund ORD-101, I will keep it.
  - I'm not asking for a refund on ORD-101, just letting you know the box was dented.
  - Where is my refund for ORD-101?
  - If ORD-101 does not arrive by Friday I want a refund.
  - Please cancel my refund request for ORD-101.
  - Do you have a shop in London?
  - Does the lamp come in blue?
  - What is the capacity of the kettle?
  - Are you hiring?
  - Thanks, all good now.
  - Hola, quiero un reembolso del pedido ORD-101
  - 注文 ORD-101 の返金をお願いします
  - 保修卡丢了怎么办？
  - 可以开增值税专用发票吗？
  - 能指定顺丰快递吗？
  - 会员积分怎么用？
  - 台灯到了，但是不亮，保修几年？
  - ORD-101 先别退，我再想想
  - 上次退款少退了 15 元，ORD-101
  - 密码重置邮件一直收不到
  - 我朋友说 ORD-101 可以退款，但我打算留着
  - Can I extend the warranty?
  - Can I pay with PayPal?
  - Do you offer gift wrapping?
  - How do I delete my account?
  - My parcel says delivered but it's not here. How do I track it?
  - I was refunded the wrong amount on ORD-101.
  - Rather than a refund on ORD-101, could you send a new one?
  - I asked for a refund on ORD-101 but I've decided to keep it.
  - Your colleague said I could get a refund on ORD-101, though I'd prefer a repair.
