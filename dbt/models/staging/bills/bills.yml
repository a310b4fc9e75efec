sources:
  - name: evidence
    tables:
      - name: bill_lines
        description: >
          The accelerator lines of AWS, Azure and FOCUS bills, summed where their labels agree.
          ledger_pipeline/sources/bills/lines.py has the columns.
      - name: bill_totals
        description: >
          Every biller's totals per billing month, usage month and currency, over all lines and
          over those that were not kept. ledger_pipeline/sources/bills/lines.py has the columns.

models:
  - name: stg_aws__lines
    description: >
      AWS lines in the shape that every biller's staging model ends in. Each fact that a reader
      kept appears here, with the role `other` if it turns out to be no accelerator's, so that
      these rows and the `other_` columns of `bill_totals` add up to the bill. Every model
      named `stg_BILLER__lines` joins the union, and may leave out the columns that it has nothing for.
    columns:
      - {name: source}
      - {name: billing_month, description: "The billing period or invoice month, as YYYY-MM."}
      - {name: usage_start_at, description: UTC.}
      - name: usage_end_at
        description: Exclusive. Lines of an hour or less feed the hourly demand.
      - {name: project, description: "The default project: the account or cloud project."}
      - {name: attributes, description: JSON text of what `project_from` and the rules name.}
      - name: charge
        description: >
          The usage type, meter or SKU text. `prepaid` patterns match it, notices name it, and
          `accelerators` may declare it in place of an instance type.
      - name: role
        description: >
          `used` (hours and money), `idle` (reserved hours that sat unused, and their money),
          `money` (no hours), `lump` (prepaid, and left out until `prepaid` spreads it),
          `unclear` (money, with a quantity that may be hours but cannot be counted: the month
          has a gap) or `other` (known not to be an accelerator's). What no rule explains is `unclear`.
      - {name: buys_hours, description: "True for money that pays for hours which then cost nothing."}
      - {name: has_term, description: "True for a lump that is spread over its own start and end."}
      - name: instance_type
        description: The name to look up in the catalogue, if the line has one.
      - name: device_model
        description: The model, where the line itself tells it. A declared accelerator overrides it.
      - name: devices_per_unit
        description: >
          1 where `hours` are already per device. A line that has no value here, and that neither
          the catalogue nor `accelerators` knows, is an unknown accelerator.
      - name: node_class
        description: Null to take it from the catalogue's count, or else `GPU node`.
      - {name: hours, description: "Hours of the unit that is billed; read for `used` and `idle`."}
      - {name: currency}
      - {name: billed_cost, description: "The cash on the invoice, in `currency`."}
      - {name: effective_cost, description: "Amortized, with discounts and credits taken off."}
      - {name: credits, description: "Promotional credits in the cost, as a positive amount."}
      - {name: lines, description: How many lines of the bill the row sums.}
      - {name: note, description: A short remark for the ledger row; never a model or host name.}
      - {name: note_code, description: "Given if the note asks for action: it is then a notice too."}

  - name: stg_azure__lines
    description: Azure's lines, in the shape of `stg_aws__lines`.
