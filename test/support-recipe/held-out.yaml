# Made-up tickets, written and labelled by a model, for the help pages in samples/support/knowledge.
# Under `answer`, each has words from the passage that answers it. These were written after the rules, and changed none.
answer:
  今天付款的话什么时候发货？: 48 小时
  偏远地区几天送达？: 48 小时
  不满99元要收多少运费: 满 99 元
  电子发票会发到邮箱吗？: 申请发票
  支持七天无理由退货吗: 扣除运费
  退款会原路退回吗？: 原路退回
  尺寸不合适，怎么换货？: 申请换货
  落地灯的保修期是多久？: 保修 2 年
  您好，水壶除垢用什么？谢谢: 柠檬酸
  灯泡最大可以用多少瓦的？: E27
  密码想不起来了，如何找回？: 重置链接
  你们有哪些支付方式？: 银联卡
  怎么看我的东西到哪了？: 查看物流
  搬家了，收货地址还能改吗？: 改派
  可以寄到国外吗？: 中国大陆
  Good morning. What is the minimum order for free shipping?: ¥99
  How long will delivery take to a remote area?: 48 hours
  Do you ship abroad?: mainland China
  Is there any way to track an order?: choose Track
  What's your returns policy?: freight fee
  Will a refund go back to my original payment method?: original payment
  How do exchanges work?: choose Exchange
  Is the kettle under warranty for one year or two?: 2 years
  How should I descale my kettle?: citric acid
  How do I replace the bulb?: E27
  Where do I go to reset a password?: Forgot password
  Can I use Alipay?: Alipay
  Can you tell me where to download an invoice?: Request invoice
  I put my old flat on the order. Can I still change the address?: redirect
  I do not need a refund, I only want to know how to track the parcel.: choose Track
refund:
  - 订单 ORD-101 我不要了，麻烦退款
  - 下错单了，ORD-101，请退款
  - 老板，ORD-101 给我退了
  - 需要退款，单号 ORD-101
  - ORD-101 家里人已经买了，想退掉，谢谢
  - 订单ORD-101，退货退款
  - Good afternoon, I wish to cancel ORD-101 and receive a refund.
  - "Order #ORD-101 - please issue a refund."
  - I need a refund on ORD-101, I bought two by accident.
  - pls refund ORD-101 thx
  - I have changed my mind about ORD-101. Can I have my money back?
  - Please reimburse me for order ORD-101.
urgent:
  - 插上电就打火，吓死我了
  - 宝宝把灯上的小零件吞了
  - 再不解决我就去法院
  - 催了三遍都没人理，你们是死了吗
  - 有没有人啊，我要跟人说话
  - 这质量也太垃圾了，怎么退款？
  - The kettle gave me an electric shock this morning.
  - The lamp fell over and hit my toddler on the head.
  - I am taking this to small claims.
  - Absolutely disgraceful. Is shipping free?
  - Are you kidding me? Still nothing after three emails.
  - Put me through to a manager.
person:
  - 发票可以开成别的品名吗？
  - 可以分期付款吗？
  - 台灯的色温是多少？
  - 水壶能带上飞机吗？
  - ORD-101 我没说要退款啊
  - ORD-101 退款三天了还没动静
  - ORD-101 要是周五还不到就退了
  - 帮我把地址改成公司
  - 不是要退款，ORD-101 少了一个螺丝
  - Do you price match?
  - Can the lamp be dimmed?
  - Can I pay in instalments?
  - Is the kettle dishwasher safe?
  - I never asked you to refund ORD-101.
  - Has the refund for ORD-101 been sent?
  - Thanks for the refund on ORD-101.
  - Don't bother refunding ORD-101, I found a use for it.
  - The reset link doesn't work. How do I reset my password?
