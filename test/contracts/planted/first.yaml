- {
    file: zh-service.md,
    rule: completeness.parties,
    edits: [{ find: "青岛火一五信息科技有限公司", text: "________________", all: true }],
  }
- {
    file: zh-service.md,
    rule: completeness.parties,
    edits: [{ find: "与境出行（张某）", text: "【客户名称待补充】" }, { find: "（与境出行）", text: "" }],
  }
- {
    file: zh-tech-development.md,
    rule: completeness.parties,
    edits: [{ find: "青岛火一五信息科技有限公司", text: "某某科技有限公司", all: true }],
  }
- {
    file: zh-tech-development.md,
    rule: completeness.parties,
    edits:
      [
        { drop: "研究开发方（乙方）：", to: "0532-" },
        { find: "（青岛火一五信息科技有限公司）", text: "" },
        { find: "青岛火一五信息科技有限公司", text: "" },
      ],
  }
- {
    file: zh-purchase.md,
    rule: completeness.parties,
    edits:
      [
        { find: "青岛火一五信息科技有限公司", text: "（以中标后确定的采购主体为准）" },
        { find: "（青岛火一五信息科技有限公司）", text: "" },
      ],
  }
- {
    file: zh-nda.md,
    rule: completeness.parties,
    edits: [{ find: "青岛火一五信息科技有限公司", text: "" }, { find: "（青岛火一五信息科技有限公司）", text: "" }],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: completeness.parties,
    edits:
      [
        { find: "Fonterra (USA) Inc.", text: "[Supplier legal name]", all: true },
        { find: ' or "Fonterra"', text: "" },
        { find: "Fonterra", text: "Supplier", all: true },
      ],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: completeness.parties,
    edits: [{ find: "Premier Nutrition Company, LLC", text: "____________________", all: true }],
  }
- {
    file: en-cuad-loha-supply.pdf,
    rule: completeness.parties,
    edits: [{ paragraph: "The buyer/End-User", text: "The buyer/End-User: to be nominated" }],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: completeness.parties,
    edits:
      [
        {
          paragraph: "THIS MASTER SUPPLY",
          text: 'This agreement (the "Agreement") takes effect on 31 October 2019 (the "Effective Date") between the purchaser ("Buyer" or "PNC") and the vendor ("Supplier"), together the "Parties".',
        },
        { drop: "Fonterra (USA)" },
        { drop: "Fonterra (USA)" },
        { find: "Fonterra", text: "Supplier", all: true },
      ],
  }
- {
    file: zh-service.md,
    rule: completeness.amount,
    edits:
      [
        { paragraph: "总服务费", text: "总服务费：人民币＿＿＿＿元（大写：＿＿＿＿），含税" },
        { find: "（60,000 元）", text: "" },
        { find: "（60,000 元）", text: "" },
      ],
  }
- {
    file: zh-service.md,
    rule: completeness.amount,
    edits:
      [
        { paragraph: "总服务费", text: "服务费金额由双方根据实际使用情况另行商定。" },
        { find: "（60,000 元）", text: "" },
        { find: "（60,000 元）", text: "" },
      ],
  }
- {
    file: zh-service.md,
    rule: completeness.amount,
    edits: [{ drop: "总服务费" }, { find: "（60,000 元）", text: "" }, { find: "（60,000 元）", text: "" }],
  }
- {
    file: zh-tech-development.md,
    rule: completeness.amount,
    edits:
      [
        { paragraph: "260,000", text: "开发费总额：待需求评审结束后再议" },
        { find: "78,000", text: "" },
        { find: "104,000", text: "" },
        { find: "65,000", text: "" },
        { find: "13,000", text: "" },
      ],
  }
- {
    file: zh-tech-development.md,
    rule: completeness.amount,
    edits:
      [
        { paragraph: "260,000", text: "总价：人民币 XX 万元，含税" },
        { find: "78,000", text: "" },
        { find: "104,000", text: "" },
        { find: "65,000", text: "" },
        { find: "13,000", text: "" },
      ],
  }
- {
    file: zh-purchase.md,
    rule: completeness.amount,
    edits:
      [
        { drop: "单价（元）", to: "金额（元）" },
        { drop: "18,500", to: "92,500" },
        { drop: "4,200", to: "21,000" },
        { drop: "880", to: "4,400" },
        { drop: "720", to: "含税 13%" },
        { paragraph: "121,500", text: "总价：¥【    】元，含税" },
        { find: "（36,450 元）", text: "" },
        { find: "（85,050 元）", text: "" },
      ],
  }
- {
    file: en-bonterms-cloud-terms.pdf,
    rule: completeness.amount,
    edits: [{ find: "the fees described in the Order", text: "an annual subscription fee of US$[●]" }],
  }
- {
    file: en-bonterms-cloud-terms.pdf,
    rule: completeness.amount,
    edits:
      [
        {
          find: "the fees described in the Order",
          text: "a fee, the amount of which the parties will agree at a later date",
        },
      ],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: completeness.amount,
    edits:
      [
        { find: "quantities, price, ", text: "quantities, " },
        { paragraph: "1.7 INTENT", text: "1.7 Price. The price of the Ingredients is $______ per metric ton." },
      ],
  }
- {
    file: en-cuad-loha-supply.pdf,
    rule: completeness.amount,
    edits:
      [{ find: "unit price, ", text: "" }, { after: "The products quantity", text: "Total contract price: USD TBD." }],
  }
- {
    file: zh-service.md,
    rule: completeness.payment,
    edits: [{ drop: "付款方式", to: "上线满 6 个月" }, { drop: "按时支付" }],
  }
- {
    file: zh-service.md,
    rule: completeness.payment,
    edits:
      [
        { drop: "支付 50%", to: "上线满 6 个月" },
        { paragraph: "付款方式", text: "付款方式：具体付款时间及比例由双方另行约定" },
      ],
  }
- {
    file: zh-purchase.md,
    rule: completeness.payment,
    edits: [{ drop: "付款方式", to: "剩余 70%" }, { find: "并支付预付款", text: "" }],
  }
- {
    file: zh-purchase.md,
    rule: completeness.payment,
    edits:
      [
        { paragraph: "预付款 30%", text: "合同签订后 ___ 个工作日内支付预付款 ___%" },
        { paragraph: "剩余 70%", text: "余款于验收后 ___ 个工作日内付清" },
      ],
  }
- { file: zh-tech-development.md, rule: completeness.payment, edits: [{ drop: "支付节点", to: "13,000" }] }
- {
    file: zh-tech-development.md,
    rule: completeness.payment,
    edits: [{ drop: "支付节点", to: "13,000" }, { after: "260,000", text: "结算安排：待定，以后续补充协议为准。" }],
  }
- {
    file: en-cuad-loha-supply.pdf,
    rule: completeness.payment,
    edits:
      [
        { drop: "Under the Letter of Credit", to: "The trustee of" },
        { paragraph: "11. PAYMENT", text: "11. PAYMENT: Method and timing to be agreed later." },
      ],
  }
- { file: en-cuad-loha-supply.pdf, rule: completeness.payment, edits: [{ drop: "11. PAYMENT", to: "The trustee of" }] }
- {
    file: en-bonterms-cloud-terms.pdf,
    rule: completeness.payment,
    edits:
      [
        {
          paragraph: "12.1. Payment.",
          text: "12.1. Payment. Customer owes the fees listed in the Order. Each invoice falls due [__] days from its date (the “Payment Period”).",
        },
      ],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: completeness.payment,
    edits:
      [
        { find: "delivery and payment terms", text: "shipping terms" },
        { paragraph: "1.7 INTENT", text: "1.7 The Parties have yet to settle when and how invoices are to be paid." },
      ],
  }
- { file: zh-purchase.md, rule: completeness.delivery, edits: [{ drop: "第三条 交付", to: "包装要求" }] }
- {
    file: zh-purchase.md,
    rule: completeness.delivery,
    edits: [{ paragraph: "交货时间", text: "交货时间：另行通知" }, { paragraph: "交货地点", text: "交货地点：待定" }],
  }
- {
    file: zh-purchase.md,
    rule: completeness.delivery,
    edits: [{ paragraph: "交货时间", text: "交货时间：____年__月__日前" }],
  }
- { file: zh-tech-development.md, rule: completeness.delivery, edits: [{ drop: "第三条 交付物", to: "总开发周期" }] }
- {
    file: zh-tech-development.md,
    rule: completeness.delivery,
    edits:
      [
        { drop: "里程碑", to: "总开发周期" },
        { after: "docx + 双方盖章", text: "第四条 开发进度及各项成果的交付日期，由双方在项目启动后再行商定。" },
      ],
  }
- {
    file: zh-service.md,
    rule: completeness.delivery,
    edits: [{ paragraph: "服务期限为 12", text: "服务开通时间及服务起止日期：【待确认】" }],
  }
- { file: zh-service.md, rule: completeness.delivery, edits: [{ drop: "第二条 服务期限", to: "服务期满前" }] }
- {
    file: en-cuad-loha-supply.pdf,
    rule: completeness.delivery,
    edits:
      [
        { find: "delivery time and transportation, ", text: "" },
        { paragraph: "7. DATE OF", text: "7. DATE OF SHIPMENT: To be advised." },
      ],
  }
- {
    file: en-cuad-loha-supply.pdf,
    rule: completeness.delivery,
    edits:
      [
        { find: "delivery time and transportation, ", text: "" },
        { drop: "7. DATE OF", to: "9. PORT OF" },
        { drop: "13. SHIPMENT", to: "14. SHIPPING ADVICE" },
      ],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: completeness.delivery,
    edits:
      [
        { find: "delivery dates, and delivery and", text: "and" },
        { find: ", including within the time specified on the Purchase Order", text: "" },
        {
          paragraph: "1.7 INTENT",
          text: "1.7 Supplier shall deliver the Ingredients to [insert location] no later than [insert date].",
        },
      ],
  }
- { file: zh-purchase.md, rule: completeness.penalty, edits: [{ drop: "第七条 违约", to: "存在质量问题且" }] }
- {
    file: zh-purchase.md,
    rule: completeness.penalty,
    edits:
      [
        { drop: "乙方逾期交货", to: "存在质量问题且" },
        { after: "第七条 违约", text: "（本条内容待双方法务确认后补充）" },
      ],
  }
- { file: zh-tech-development.md, rule: completeness.penalty, edits: [{ drop: "第十条 违约", to: "存在重大缺陷" }] }
- {
    file: zh-tech-development.md,
    rule: completeness.penalty,
    edits:
      [{ drop: "乙方逾期交付", to: "存在重大缺陷" }, { after: "第十条 违约", text: "违约责任由双方另行协商确定。" }],
  }
- { file: zh-nda.md, rule: completeness.penalty, edits: [{ drop: "第七条 违约", to: "不足以弥补" }] }
- { file: zh-nda.md, rule: completeness.penalty, edits: [{ find: "人民币 50 万元", text: "人民币______万元" }] }
- {
    file: zh-service.md,
    rule: completeness.penalty,
    edits: [{ drop: "第九条 违约", to: "万分之五" }, { drop: "第三条 服务级别", to: "按数据价值" }],
  }
- {
    file: zh-data-provision-GF-2025-2615.docx,
    rule: completeness.penalty,
    edits: [{ drop: "第十三条", to: "{{违约处理}}" }, { drop: "一方侵犯" }, { drop: "有权扣减" }],
  }
- {
    file: en-cuad-loha-supply.pdf,
    rule: completeness.penalty,
    edits:
      [
        { drop: "16. CLAIMS", to: "The Certificate so" },
        { drop: "18. LATE" },
        { find: "The seller shall be liable for any damage", text: "The seller shall report any damage" },
      ],
  }
- {
    file: en-cuad-loha-supply.pdf,
    rule: completeness.penalty,
    edits:
      [
        {
          paragraph: "18. LATE",
          text: "18. LATE DELIVERY AND PENALTY: For each week of delay the Sellers shall pay ___% of the value of the late goods, up to ___% in all.",
        },
      ],
  }
- {
    file: zh-tech-development.md,
    rule: completeness.confidentiality,
    edits: [{ drop: "第九条 保密", to: "承担保密义务" }, { find: "在不泄露甲方商业秘密的前提下，", text: "" }],
  }
- {
    file: zh-tech-development.md,
    rule: completeness.confidentiality,
    edits:
      [
        { paragraph: "承担保密义务", text: "保密事宜由双方日后另签协议约定。" },
        { find: "在不泄露甲方商业秘密的前提下，", text: "" },
      ],
  }
- {
    file: zh-service.md,
    rule: completeness.confidentiality,
    edits: [{ drop: "第八条 保密", to: "承担保密义务" }, { drop: "严格保密" }, { drop: "仅作为数据处理者" }],
  }
- {
    file: zh-purchase.md,
    rule: completeness.confidentiality,
    edits: [{ drop: "承担保密义务" }, { find: "知识产权与保密", text: "知识产权" }],
  }
- {
    file: zh-purchase.md,
    rule: completeness.confidentiality,
    edits: [{ paragraph: "承担保密义务", text: "保密条款：（略）" }],
  }
- {
    file: zh-data-provision-GF-2025-2615.docx,
    rule: completeness.confidentiality,
    edits:
      [
        { drop: "第十一条", to: "{{保密信息描述}}" },
        { drop: "泄露、不正当使用" },
        { find: "与商业秘密", text: "", all: true },
        { find: "或商业秘密", text: "", all: true },
        { find: "和商业秘密", text: "", all: true },
        { find: "、商业秘密", text: "" },
      ],
  }
- { file: en-cuad-loha-supply.pdf, rule: completeness.confidentiality, edits: [{ drop: "20. This final" }] }
- {
    file: en-cuad-loha-supply.pdf,
    rule: completeness.confidentiality,
    edits: [{ paragraph: "20. This final", text: "20. CONFIDENTIALITY: [clause to follow]" }],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: completeness.confidentiality,
    edits:
      [
        { drop: "5 Confidential Information.", to: "5.8 No Rep" },
        { drop: "6.4 On the" },
        { find: "(1) material confidentiality breach under Section 5, and/or (2) ", text: "" },
      ],
  }
- {
    file: en-commonpaper-psa.docx,
    rule: completeness.confidentiality,
    edits:
      [
        { drop: "Non-Use and Non", to: "Permitted Disclosures." },
        { drop: "Each Recipient will return" },
        { drop: "Each Recipient may retain" },
        { drop: "Injunctive Relief." },
        { drop: "“Confidential Information” means" },
        { find: " Section 11 (Confidentiality), Section 12", text: " Section 12" },
        { drop: "No Publicity." },
      ],
  }
- { file: zh-tech-development.md, rule: completeness.ip, edits: [{ drop: "第五条 知识产权", to: "案例宣传" }] }
- {
    file: zh-tech-development.md,
    rule: completeness.ip,
    edits:
      [
        { drop: "核心成果归属", to: "案例宣传" },
        { after: "第五条 知识产权", text: "开发成果的权利归属，双方留待项目验收后再行协商。" },
      ],
  }
- { file: zh-tech-development.md, rule: completeness.ip, edits: [{ find: "归 甲方 所有", text: "归 ______ 所有" }] }
- {
    file: zh-tech-development.md,
    rule: completeness.ip,
    edits: [{ paragraph: "核心成果归属", text: "本项目成果的著作权及专利申请权归：□甲方 □乙方 □双方共有" }],
  }
- {
    file: zh-service.md,
    rule: completeness.ip,
    edits: [{ drop: "第七条 知识产权", to: "业务数据的知识产权" }, { drop: "所有业务数据" }],
  }
- {
    file: zh-service.md,
    rule: completeness.ip,
    edits:
      [
        { drop: "SaaS 服务的所有权", to: "业务数据的知识产权" },
        { after: "第七条 知识产权", text: "［待补充］" },
        { drop: "所有业务数据" },
      ],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: completeness.ip,
    edits: [{ drop: "4 Intellectual Property." }, { drop: "5.7 Title" }],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: completeness.ip,
    edits:
      [
        {
          paragraph: "4 Intellectual Property.",
          text: "4 Intellectual Property. Ownership of inventions and other intellectual property is to be negotiated separately after signing.",
        },
        { drop: "5.7 Title" },
      ],
  }
- {
    file: en-bonterms-cloud-terms.pdf,
    rule: completeness.ip,
    edits:
      [
        { drop: "15. Intellectual", to: "15.2. Feedback" },
        { find: "15 (Intellectual Property), ", text: "" },
        { drop: "9.3. Restrictions" },
      ],
  }
- {
    file: en-commonpaper-psa.docx,
    rule: completeness.ip,
    edits:
      [
        { drop: "Time of Assignment", to: "Customer will procure" },
        { drop: "Deliverables. Except", to: "Reservation of Rights." },
        { find: "Section 2.1 (Deliverables), ", text: "" },
        { drop: "In addition to completed" },
      ],
  }
- {
    file: zh-service.md,
    rule: completeness.signatures,
    edits: [{ drop: "甲方（青岛", to: "日期：______" }, { drop: "日期：______" }],
  }
- {
    file: zh-purchase.md,
    rule: completeness.signatures,
    edits:
      [
        { drop: "采购方（甲方）（", to: "日期：______" },
        { drop: "日期：______" },
        { after: "一式两份", text: "（以下无正文）" },
      ],
  }
- {
    file: zh-nda.md,
    rule: completeness.signatures,
    edits: [{ drop: "披露方（甲方）（", to: "日期：______" }, { drop: "日期：______" }],
  }
- {
    file: zh-tech-development.md,
    rule: completeness.signatures,
    edits:
      [
        { drop: "委托方（甲方）（", to: "日期：______" },
        { drop: "日期：______" },
        { after: "一式肆份", text: "签署页另行制作。" },
      ],
  }
- {
    file: zh-service.md,
    rule: completeness.signatures,
    edits: [{ drop: "乙方（与境" }, { drop: "（签字）" }, { drop: "公司公章" }, { drop: "日期：______" }],
  }
- {
    file: zh-data-processing-GF-2025-2616.docx,
    rule: completeness.signatures,
    edits: [{ drop: "下接签署页", to: "{{乙方签署年}}" }],
  }
- {
    file: zh-data-processing-GF-2025-2616.txt,
    rule: completeness.signatures,
    edits: [{ drop: "下接签署页", to: "法定代表人或授权代表" }, { drop: "法定代表人或授权代表" }],
  }
- { file: en-cuad-loha-supply.pdf, rule: completeness.signatures, edits: [{ drop: "THE BUYER:", to: "SIGNATURE:" }] }
- {
    file: en-cuad-bellring-supply.txt,
    rule: completeness.signatures,
    edits: [{ drop: "(signature page", to: "Title: Title:" }],
  }
- {
    file: en-cuad-loha-supply.pdf,
    rule: completeness.signatures,
    edits: [{ paragraph: "THE BUYER:", text: "THE BUYER:" }, { paragraph: "SIGNATURE:", text: "SIGNATURE:" }],
  }
- { file: zh-service.md, rule: completeness.amount-words, edits: [{ find: "（壹拾贰万元整）", text: "" }] }
- {
    file: zh-service.md,
    rule: completeness.amount-words,
    edits: [{ paragraph: "总服务费", text: "乙方应付的年度服务费合计 12 万元（含税）。" }],
  }
- { file: zh-service.md, rule: completeness.amount-words, edits: [{ find: "壹拾贰万元整", text: "大写：________" }] }
- {
    file: zh-tech-development.md,
    rule: completeness.amount-words,
    edits: [{ paragraph: "260,000", text: "本项目开发报酬为￥260,000.00，已含增值税。" }],
  }
- {
    file: zh-tech-development.md,
    rule: completeness.amount-words,
    edits: [{ find: "贰拾陆万元整", text: "二十六万元整" }],
  }
- {
    file: zh-purchase.md,
    rule: completeness.amount-words,
    edits: [{ find: "壹拾贰万壹仟伍佰元整", text: "121,500 元" }, { find: "（壹拾贰万壹仟伍佰元整）", text: "" }],
  }
- {
    file: zh-data-processing-GF-2025-2616.docx,
    rule: completeness.amount-words,
    edits:
      [
        { find: "{{费用方式编号}}", text: "（1）" },
        { find: "{{固定价格金额}}（大写：{{固定价格大写}}）", text: "人民币380,000元" },
      ],
  }
- {
    file: zh-data-provision-GF-2025-2615.docx,
    rule: completeness.amount-words,
    edits:
      [
        { find: "{{费用计算方式}}", text: "（1）" },
        { find: "{{固定价格金额}}（大写：{{固定价格大写}}）", text: "RMB 96,000" },
      ],
  }
- {
    file: zh-data-processing-GF-2025-2616.txt,
    rule: completeness.amount-words,
    edits:
      [
        { find: "第 种方式计算", text: "第（1）种方式计算" },
        { paragraph: "（1）固定价格", text: "（1）固定价格：本项目包干价为45.8万元。" },
      ],
  }
- { file: zh-service.md, rule: completeness.amount-mismatch, edits: [{ find: "壹拾贰万元整", text: "壹拾叁万元整" }] }
- {
    file: zh-service.md,
    rule: completeness.amount-mismatch,
    edits: [{ find: "剩余 50%（60,000 元）", text: "剩余 40%（48,000 元）" }],
  }
- { file: zh-tech-development.md, rule: completeness.amount-mismatch, edits: [{ find: "104,000", text: "140,000" }] }
- {
    file: zh-tech-development.md,
    rule: completeness.amount-mismatch,
    edits: [{ paragraph: "260,000", text: "合同总额大写为贰拾捌万元整，小写为 ¥260,000.00（含税）" }],
  }
- { file: zh-purchase.md, rule: completeness.amount-mismatch, edits: [{ find: "85,050", text: "80,550" }] }
- {
    file: zh-purchase.md,
    rule: completeness.amount-mismatch,
    edits: [{ find: "壹拾贰万壹仟伍佰元整", text: "壹拾贰万伍仟壹佰元整" }],
  }
- {
    file: zh-data-provision-GF-2025-2615.docx,
    rule: completeness.amount-mismatch,
    edits:
      [
        { find: "{{费用计算方式}}", text: "（1）" },
        { find: "{{固定价格金额}}", text: "18.6万元" },
        { find: "{{固定价格大写}}", text: "壹拾捌万零陆佰元整" },
      ],
  }
- {
    file: en-cuad-loha-supply.pdf,
    rule: completeness.amount-mismatch,
    edits: [{ find: "remaining 20%", text: "remaining 25%" }],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: completeness.amount-mismatch,
    edits:
      [
        {
          paragraph: "1.7 INTENT",
          text: "1.7 PNC shall pay a one-time qualification fee of Forty-Five Thousand Dollars ($54,000) within 30 days of invoice.",
        },
      ],
  }
- {
    file: en-commonpaper-psa.docx,
    rule: completeness.amount-mismatch,
    edits:
      [
        {
          paragraph: "[Describe fees",
          text: "The fixed fee is $90,000, invoiced in three instalments: $30,000 at kickoff, $30,000 on delivery of the beta and $20,000 on final acceptance.",
        },
      ],
  }
- {
    file: en-bonterms-cloud-terms.pdf,
    rule: completeness.amount-mismatch,
    edits:
      [{ find: "the fees described in the Order", text: "a yearly fee of USD 36,000 (thirty thousand US dollars)" }],
  }
- {
    file: zh-purchase.md,
    rule: clarity.vague-term,
    edits: [{ paragraph: "交货时间", text: "交货时间：乙方收到预付款后尽快安排发货" }],
  }
- { file: zh-service.md, rule: clarity.vague-term, edits: [{ find: "存储空间：100 GB", text: "存储空间：约 100 GB" }] }
- {
    file: zh-tech-development.md,
    rule: clarity.vague-term,
    edits: [{ find: "总开发周期：5 个月", text: "总开发周期：五个月左右" }],
  }
- { file: zh-nda.md, rule: clarity.vague-term, edits: [{ find: "在 30 日内", text: "在合理的期限内" }] }
- {
    file: zh-data-processing-GF-2025-2616.docx,
    rule: clarity.vague-term,
    edits: [{ after: "3.返还数据时", text: "4.乙方应适时向甲方通报数据销毁的进展。" }],
  }
- {
    file: zh-data-provision-GF-2025-2615.docx,
    rule: clarity.vague-term,
    edits: [{ find: "{{数据规模}}", text: "大约三百万条记录" }],
  }
- {
    file: zh-data-processing-GF-2025-2616.txt,
    rule: clarity.vague-term,
    edits: [{ paragraph: "1.数据验收期限", text: "1.甲方收到结果数据后应尽早组织验收。" }],
  }
- {
    file: en-commonpaper-mutual-nda.md,
    rule: clarity.vague-term,
    edits: [{ find: "promptly after the", text: "in due course following the" }],
  }
- {
    file: en-bonterms-cloud-terms.pdf,
    rule: clarity.vague-term,
    edits: [{ find: "within 60 days of request", text: "within approximately two months of a request" }],
  }
- {
    file: en-cuad-loha-supply.pdf,
    rule: clarity.vague-term,
    edits: [{ find: "within 72 hours", text: "as soon as practicable" }],
  }
- {
    file: en-commonpaper-psa.docx,
    rule: clarity.vague-term,
    edits: [{ find: "Within 45 days of receiving", text: "As soon as possible after receiving" }],
  }
- {
    file: zh-service.md,
    rule: clarity.dispute-forum,
    edits: [{ paragraph: "应友好协商", text: "凡因本合同产生的纠纷，由甲乙双方协商解决。" }],
  }
- {
    file: zh-purchase.md,
    rule: clarity.dispute-forum,
    edits:
      [
        {
          paragraph: "应友好协商",
          text: "如有争议，双方本着互谅互让的精神商量处理；谈不拢的，报各自上级主管部门协调。",
        },
      ],
  }
- {
    file: zh-tech-development.md,
    rule: clarity.dispute-forum,
    edits: [{ paragraph: "应友好协商", text: "履行中出现分歧的，双方先行协商；协商未果的，依法处理。" }],
  }
- {
    file: zh-nda.md,
    rule: clarity.dispute-forum,
    edits: [{ paragraph: "应友好协商", text: "与本协议有关的争议应通过友好磋商解决，未能解决的，可请第三方调解。" }],
  }
- {
    file: zh-data-processing-GF-2025-2616.docx,
    rule: clarity.dispute-forum,
    edits: [{ drop: "若协商或调解", to: "{{仲裁委员会}}" }],
  }
- {
    file: zh-data-processing-GF-2025-2616.txt,
    rule: clarity.dispute-forum,
    edits:
      [
        { drop: "若协商或调解", to: "仲裁委员会" },
        { after: "积极通过友好", text: "2.仍未达成一致的，解决途径由双方届时另议。" },
      ],
  }
- {
    file: en-cuad-loha-supply.pdf,
    rule: clarity.dispute-forum,
    edits:
      [
        {
          paragraph: "19. ARBITRATION",
          text: "19. DISPUTES: The two sides shall resolve any difference under this Contract amicably by consultation.",
        },
      ],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: clarity.dispute-forum,
    edits:
      [
        {
          paragraph: "12.2 The Parties",
          text: "12.2 Any dispute shall be settled by good-faith negotiation and, failing that, escalated to the Parties' chief executives for further discussion.",
        },
      ],
  }
- {
    file: en-commonpaper-mutual-nda.md,
    rule: clarity.dispute-forum,
    edits:
      [
        {
          paragraph: "Governing Law and Jur",
          text: "Governing Law and Disputes. New York law governs this MNDA. The parties will try to work out any disagreement through friendly negotiations.",
        },
      ],
  }
- {
    file: en-bonterms-cloud-terms.pdf,
    rule: clarity.dispute-forum,
    edits:
      [
        {
          paragraph: "22.2. Governing",
          text: "22.2. Disputes. The Governing Law applies to this Agreement. Claims between the parties will be settled by negotiation.",
        },
        { find: "Governing Law, Courts", text: "Governing Law" },
      ],
  }
- { file: zh-purchase.md, rule: fairness.one-sided-penalty, edits: [{ drop: "甲方逾期付款" }] }
- {
    file: zh-tech-development.md,
    rule: fairness.one-sided-penalty,
    edits: [{ paragraph: "甲方逾期付款", text: "甲方迟延付款的，无需支付违约金，亦不承担其他任何责任。" }],
  }
- {
    file: zh-tech-development.md,
    rule: fairness.one-sided-penalty,
    edits: [{ find: "合同总价 0.05%", text: "合同总价 0.5%" }, { find: "未付金额 0.05%", text: "未付金额 0.01%" }],
  }
- {
    file: zh-service.md,
    rule: fairness.one-sided-penalty,
    edits:
      [
        { drop: "任何一方违反", to: "万分之五" },
        { drop: "第三条 服务级别", to: "按数据价值" },
        {
          after: "第九条 违约",
          text: "客户方如有任何违约行为，须按总服务费的百分之十五偿付违约金；服务方对其自身违约概不负责。",
        },
      ],
  }
- {
    file: zh-nda.md,
    rule: fairness.one-sided-penalty,
    edits: [{ paragraph: "接收方违反本协议", text: "仅乙方违反本协议时适用本条（甲方违约不承担责任），乙方应：" }],
  }
- {
    file: zh-data-provision-GF-2025-2615.docx,
    rule: fairness.one-sided-penalty,
    edits:
      [
        {
          after: "{{违约处理}}",
          text: "5. 乙方未按期提供数据的，应向甲方支付费用总额10%的违约金；甲方违约的，不支付违约金。",
        },
      ],
  }
- {
    file: zh-data-processing-GF-2025-2616.docx,
    rule: fairness.one-sided-penalty,
    edits:
      [
        {
          after: "{{违约处理}}",
          text: "5.乙方违约的，按费用总额的18%支付违约金；甲方违约的，按费用总额的1%支付违约金。",
        },
      ],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: fairness.one-sided-penalty,
    edits:
      [
        {
          after: "2.5 Subject",
          text: "2.5A Supplier shall pay PNC liquidated damages of 10% of the order value for any late shipment. PNC owes no damages or interest for late payment or any other default.",
        },
      ],
  }
- {
    file: en-commonpaper-psa.docx,
    rule: fairness.one-sided-penalty,
    edits:
      [
        {
          after: "Payment Dispute.",
          text: "Liquidated Damages. If Provider breaches an SOW it will pay Customer 15% of the Fees, whereas if Customer breaches an SOW it will pay Provider 1% of the Fees.",
        },
      ],
  }
- {
    file: en-commonpaper-mutual-nda.md,
    rule: fairness.one-sided-penalty,
    edits:
      [
        {
          after: "Equitable Relief.",
          text: "Liquidated Damages. The Vendor will pay the Company $100,000 for each breach of this MNDA. No such sum is payable for a breach by the Company.",
        },
      ],
  }
- {
    file: zh-purchase.md,
    rule: fairness.payment,
    edits:
      [
        { find: "预付款 30%（36,450 元）", text: "预付款 90%（109,350 元）" },
        { find: "70%（85,050 元）", text: "10%（12,150 元）" },
      ],
  }
- {
    file: zh-purchase.md,
    rule: fairness.payment,
    edits:
      [
        { paragraph: "预付款 30%", text: "甲方须在签约当日一次性付清全部货款，款到后乙方方予发货" },
        { drop: "剩余 70%" },
      ],
  }
- { file: zh-purchase.md, rule: fairness.payment, edits: [{ find: "7 个工作日内支付剩余", text: "180 日内支付剩余" }] }
- {
    file: zh-tech-development.md,
    rule: fairness.payment,
    edits:
      [
        { drop: "支付节点", to: "13,000" },
        { after: "260,000", text: "全部开发费于整体验收合格满六个月后一次性结清。" },
      ],
  }
- {
    file: zh-tech-development.md,
    rule: fairness.payment,
    edits:
      [
        { find: "30%", text: "80%" },
        { find: "78,000", text: "208,000" },
        { find: "40%", text: "10%" },
        { find: "104,000", text: "26,000" },
        { find: "25%", text: "5%" },
        { find: "65,000", text: "13,000" },
      ],
  }
- {
    file: zh-service.md,
    rule: fairness.payment,
    edits:
      [
        { paragraph: "支付 50%", text: "服务开通前，乙方应预付总服务费的百分之八十五（102,000 元）" },
        { find: "50%（60,000 元）", text: "15%（18,000 元）" },
      ],
  }
- {
    file: zh-data-provision-GF-2025-2615.docx,
    rule: fairness.payment,
    edits:
      [
        { find: "{{支付方式编号}}", text: "（2）" },
        { paragraph: "{{一次性工作日}}", text: "数据验收合格后一百二十个工作日内，甲方付清全款。" },
      ],
  }
- {
    file: en-bonterms-cloud-terms.pdf,
    rule: fairness.payment,
    edits: [{ find: "within 30 days after the invoice", text: "within 120 days after the invoice" }],
  }
- { file: en-commonpaper-psa.docx, rule: fairness.payment, edits: [{ find: "{payment_terms}", text: "Net 150" }] }
- {
    file: en-cuad-bellring-supply.txt,
    rule: fairness.payment,
    edits:
      [
        {
          paragraph: "1.7 INTENT",
          text: "1.7 PNC shall wire the entire price of each Purchase Order in advance, before Supplier begins production or ships any Ingredients.",
        },
      ],
  }
- {
    file: en-cuad-loha-supply.pdf,
    rule: fairness.payment,
    edits:
      [
        { drop: "Under the Letter of Credit", to: "The trustee of" },
        {
          paragraph: "11. PAYMENT",
          text: "11. PAYMENT: The Buyer shall remit a down payment of eighty-five percent (85%) on signing and the balance within 10 days after the goods arrive.",
        },
      ],
  }
- {
    file: zh-tech-development.md,
    rule: fairness.ip,
    edits:
      [
        {
          paragraph: "基础平台与组件",
          text: "乙方在签约前已拥有的平台、组件及其他一切知识产权，无论是否用于本项目，均无偿转归甲方，乙方不得再使用。",
        },
      ],
  }
- {
    file: zh-tech-development.md,
    rule: fairness.ip,
    edits:
      [
        {
          paragraph: "核心成果归属",
          text: "项目成果的全部知识产权归乙方独有，甲方即使付清全款也无权使用、复制或修改。",
        },
        { drop: "二次开发：" },
        { find: "；甲方享有为本项目使用这些平台/组件的权利", text: "" },
      ],
  }
- {
    file: zh-service.md,
    rule: fairness.ip,
    edits:
      [
        {
          paragraph: "业务数据的知识产权",
          text: "乙方上传的全部数据、文档及其知识产权自上传之时起归甲方所有，甲方可任意使用或出售且无须付费。",
        },
        { drop: "所有业务数据", to: "仅作为数据处理者" },
      ],
  }
- {
    file: zh-purchase.md,
    rule: fairness.ip,
    edits:
      [
        {
          after: "不侵犯任何第三方",
          text: "乙方名下现有及今后取得的所有专利、商标和著作权，自本合同生效起免费让与甲方。",
        },
      ],
  }
- {
    file: zh-nda.md,
    rule: fairness.ip,
    edits:
      [
        { drop: "知识产权许可" },
        {
          after: "任何此类关系",
          text: "乙方在协议期内独立研发的任何技术成果，即使与保密信息无关，其权利也一律属于甲方，甲方不支付对价。",
        },
      ],
  }
- {
    file: zh-data-processing-GF-2025-2616.txt,
    rule: fairness.ip,
    edits:
      [
        {
          after: "2.一方侵害",
          text: "3.受托方原有的算法、模型、工具等背景知识产权随本合同签订一并归委托方所有，不另计费用。",
        },
      ],
  }
- {
    file: en-bonterms-cloud-terms.pdf,
    rule: fairness.ip,
    edits:
      [
        {
          paragraph: "15.1. Reserved",
          text: "15.1. Ownership. Customer irrevocably assigns to Provider, for no consideration, all right, title and interest in Customer Data and Customer Materials, and keeps no license to them.",
        },
      ],
  }
- {
    file: en-commonpaper-psa.docx,
    rule: fairness.ip,
    edits:
      [
        { find: "Except for Pre-Existing Materials and Third-Party Materials, ", text: "" },
        {
          paragraph: "To the extent Provider inc",
          text: "Pre-Existing Materials. All of Provider's background technology, whether or not used in the Services, becomes Customer's sole property without further payment, and Provider must stop using it.",
        },
        { drop: "Reservation of Rights." },
      ],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: fairness.ip,
    edits:
      [
        {
          paragraph: "4 Intellectual Property.",
          text: "4 Intellectual Property. Supplier hereby transfers to PNC free of charge every patent, formula and process that Supplier owns, including those developed before or independently of this Agreement.",
        },
      ],
  }
- {
    file: en-commonpaper-mutual-nda.md,
    rule: fairness.ip,
    edits:
      [
        {
          paragraph: "Proprietary Rights.",
          text: "Proprietary Rights. Anything the Vendor invents, at any time and whether or not related to the Purpose, shall belong exclusively to the Company without compensation. The Company keeps all of its own intellectual property.",
        },
      ],
  }
- {
    file: zh-service.md,
    rule: compliance.penalty-cap,
    edits: [{ after: "万分之五", text: "任何一方擅自解除合同的，应按总服务费的百分之三十向对方支付违约金。" }],
  }
- {
    file: zh-purchase.md,
    rule: compliance.penalty-cap,
    edits: [{ after: "甲方逾期付款", text: "任一方根本违约的，须向守约方偿付违约金人民币 50,000 元。" }],
  }
- {
    file: zh-tech-development.md,
    rule: compliance.penalty-cap,
    edits: [{ after: "甲方逾期付款", text: "一方中途毁约的，应赔付对方相当于合同总价一半的违约金。" }],
  }
- {
    file: zh-data-processing-GF-2025-2616.docx,
    rule: compliance.penalty-cap,
    edits:
      [{ after: "{{违约处理}}", text: "5.任何一方迟延履行的，每逾期一天按费用总额的3‰计付违约金，直至履行完毕。" }],
  }
- {
    file: zh-data-provision-GF-2025-2615.docx,
    rule: compliance.penalty-cap,
    edits: [{ after: "{{违约处理}}", text: "5. 违约方应按本合同费用总额的两倍向守约方支付违约金。" }],
  }
- {
    file: zh-data-processing-GF-2025-2616.txt,
    rule: compliance.penalty-cap,
    edits:
      [{ after: "4.违约方无法", text: "5.逾期履行的一方按日支付合同金额千分之五的滞纳金，累计以合同金额的35%为限。" }],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: compliance.penalty-cap,
    edits:
      [
        {
          after: "2.5 Subject",
          text: "2.5A A Party that is late in performing shall pay the other 1% of the Purchase Order value for each day the delay continues. These sums fall outside the Liability Cap.",
        },
      ],
  }
- { file: en-cuad-loha-supply.pdf, rule: compliance.penalty-cap, edits: [{ find: "exceed 5%", text: "exceed 40%" }] }
- {
    file: en-commonpaper-psa.docx,
    rule: compliance.penalty-cap,
    edits:
      [
        {
          after: "Payment Dispute.",
          text: "Early Exit. A party that abandons an SOW in breach will pay the other, as liquidated damages, thirty-five percent (35%) of the total Fees.",
        },
      ],
  }
- {
    file: en-bonterms-cloud-terms.pdf,
    rule: compliance.penalty-cap,
    edits:
      [
        {
          after: "12.3. Payment Disputes",
          text: "12.4. Delay. Either party in default will pay a penalty of US$500 per day until it cures, without limit and regardless of Section 16.",
        },
      ],
  }
- { file: zh-service.md, rule: compliance.confidentiality-term, edits: [{ find: "终止后 3 年", text: "终止后 1 年" }] }
- {
    file: zh-tech-development.md,
    rule: compliance.confidentiality-term,
    edits: [{ paragraph: "承担保密义务", text: "双方应对知悉的对方商业秘密予以保密，该义务仅在本合同有效期内有效。" }],
  }
- {
    file: zh-purchase.md,
    rule: compliance.confidentiality-term,
    edits: [{ find: "终止后 2 年", text: "终止后十八个月" }],
  }
- {
    file: zh-nda.md,
    rule: compliance.confidentiality-term,
    edits:
      [{ paragraph: "保密义务期限", text: "保密义务期限：随本协议期满或解除而同时终止" }, { drop: "法律要求保留" }],
  }
- {
    file: zh-data-processing-GF-2025-2616.docx,
    rule: compliance.confidentiality-term,
    edits: [{ find: "直至相关信息经合法渠道成为公开信息", text: "上述义务于合同履行完毕半年后解除" }],
  }
- {
    file: zh-data-provision-GF-2025-2615.docx,
    rule: compliance.confidentiality-term,
    edits: [{ find: "直至相关信息经合法渠道成为公开信息", text: "保密期为本合同签订之日起壹年" }],
  }
- {
    file: en-commonpaper-mutual-nda.md,
    rule: compliance.confidentiality-term,
    edits:
      [
        { find: "for the Term of Confidentiality", text: "for twelve (12) months only" },
        {
          find: ", but the terms of this MNDA will continue to apply to the retained Confidential Information",
          text: "",
        },
      ],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: compliance.confidentiality-term,
    edits:
      [
        {
          after: "5.8 No Rep",
          text: "5.9 Duration. Each Party's duties under this Section 5 lapse on the first anniversary of the date this Agreement ends.",
        },
      ],
  }
- {
    file: en-bonterms-cloud-terms.pdf,
    rule: compliance.confidentiality-term,
    edits:
      [
        { find: "18 (Confidentiality), 19", text: "19" },
        { find: ", Section 18 (Confidentiality) and", text: " and" },
        {
          after: "18.4. Remedies",
          text: "18.5. Duration. The recipient's confidentiality obligations end when this Agreement expires or is terminated.",
        },
      ],
  }
- {
    file: en-commonpaper-psa.docx,
    rule: compliance.confidentiality-term,
    edits:
      [
        { find: " Section 11 (Confidentiality), Section 12", text: " Section 12" },
        { drop: "Each Recipient may retain" },
        {
          after: "Permitted Disclosures.",
          text: "Duration. Recipient must keep Confidential Information secret during the term and for 180 days afterwards, and no longer.",
        },
      ],
  }
