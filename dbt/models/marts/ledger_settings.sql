select
    fleet,
    start_month,
    currency,
    settle_days,
    is_api_only,
    is_synthetic
from {{ source('settings', 'ledger') }}
