models:
  - name: stg_focus__charges
    description: >
      The lines of FOCUS sources with their quantity in hours, before any provider's names are read.
  - name: stg_focus__aws
    description: >
      AWS's FOCUS lines with their role and instance type, by the rules of its own export.
  - name: stg_focus__azure
    description: >
      Azure's FOCUS lines with their role and size, by the rules of its own export.
  - name: stg_focus__skus
    description: >
      The lines of the providers that bill by SKU, each with the declared accelerator that it names.
  - name: stg_focus__gcp
    description: >
      Google Cloud's FOCUS lines with their role and device, read from the SKU.
  - name: stg_focus__oci
    description: >
      OCI's FOCUS lines with their role and device.
  - name: stg_focus__vendors
    description: >
      The FOCUS lines of any other provider, with their role.
  - name: stg_focus__lines
    description: >
      FOCUS lines, in the shape of `stg_aws__lines`. Each provider names its devices differently.
