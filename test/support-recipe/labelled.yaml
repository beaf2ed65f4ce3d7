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
