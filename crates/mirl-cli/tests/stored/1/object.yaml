--- !WASM
FileHeader:
  Version:         0x1
Sections:
  - Type:            TYPE
    Signatures:
      - Index:           0
        ParamTypes:      [ I32 ]
        ReturnTypes:     [ I32 ]
      - Index:           1
        ParamTypes:      [ I32 ]
        ReturnTypes:     []
  - Type:            IMPORT
    Imports:
      - Module:          env
        Field:           __linear_memory
        Kind:            MEMORY
        Memory:
          Minimum:         0x1
      - Module:          env
        Field:           __stack_pointer
        Kind:            GLOBAL
        GlobalType:      I32
        GlobalMutable:   true
      - Module:          host
        Field:           log
        Kind:            FUNCTION
        SigIndex:        1
      - Module:          env
        Field:           __indirect_function_table
        Kind:            TABLE
        Table:
          Index:           0
          ElemType:        FUNCREF
          Limits:
            Minimum:         0x2
  - Type:            FUNCTION
    FunctionTypes:   [ 0, 0 ]
  - Type:            GLOBAL
    Globals:
      - Index:           1
        Type:            I32
        Mutable:         true
        InitExpr:
          Opcode:          I32_CONST
          Value:           0
  - Type:            ELEM
    Segments:
      - Offset:
          Opcode:          I32_CONST
          Value:           1
        Functions:       [ 1 ]
  - Type:            DATACOUNT
    Count:           2
  - Type:            CODE
    Relocations:
      - Type:            R_WASM_GLOBAL_INDEX_LEB
        Index:           5
        Offset:          0xF
      - Type:            R_WASM_GLOBAL_INDEX_LEB
        Index:           5
        Offset:          0x1A
      - Type:            R_WASM_GLOBAL_INDEX_LEB
        Index:           2
        Offset:          0x22
      - Type:            R_WASM_MEMORY_ADDR_LEB
        Index:           1
        Offset:          0x58
        Addend:          4
      - Type:            R_WASM_TYPE_INDEX_LEB
        Index:           0
        Offset:          0x71
      - Type:            R_WASM_TABLE_NUMBER_LEB
        Index:           6
        Offset:          0x76
      - Type:            R_WASM_FUNCTION_INDEX_LEB
        Index:           7
        Offset:          0x7E
      - Type:            R_WASM_GLOBAL_INDEX_LEB
        Index:           5
        Offset:          0x8B
    Functions:
      - Index:           1
        Locals:          []
        Body:            20002802040B
      - Index:           2
        Locals:
          - Type:            I32
            Count:           3
        Body:            23808080800041106B2201248080808000410124818080800041002102037F20000440200041016B2103200220006A2102200321000C010B200141003A000020012002360204410028028C80808000210220012001290200370208200141086A2002118080808000808080800022021080808080002002200141106A2480808080000B0B
  - Type:            DATA
    Relocations:
      - Type:            R_WASM_MEMORY_ADDR_I32
        Index:           0
        Offset:          0x12
        Addend:          1
      - Type:            R_WASM_TABLE_INDEX_I32
        Index:           3
        Offset:          0x16
    Segments:
      - SectionOffset:   6
        InitFlags:       0
        Offset:
          Opcode:          I32_CONST
          Value:           0
        Content:         73746F72656400
      - SectionOffset:   18
        InitFlags:       0
        Offset:
          Opcode:          I32_CONST
          Value:           8
        Content:         '01000000010000000700000000000000'
  - Type:            CUSTOM
    Name:            linking
    Version:         2
    SymbolTable:
      - Index:           0
        Kind:            DATA
        Name:            name
        Flags:           [ BINDING_LOCAL ]
        Segment:         0
        Size:            7
      - Index:           1
        Kind:            DATA
        Name:            table
        Flags:           [ BINDING_LOCAL ]
        Segment:         1
        Size:            16
      - Index:           2
        Kind:            GLOBAL
        Name:            calls
        Flags:           [ BINDING_LOCAL ]
        Global:          1
      - Index:           3
        Kind:            FUNCTION
        Name:            second
        Flags:           [ BINDING_LOCAL ]
        Function:        1
      - Index:           4
        Kind:            FUNCTION
        Name:            sum
        Flags:           []
        Function:        2
      - Index:           5
        Kind:            GLOBAL
        Name:            __stack_pointer
        Flags:           [ UNDEFINED ]
        Global:          0
      - Index:           6
        Kind:            TABLE
        Name:            __indirect_function_table
        Flags:           [ UNDEFINED, NO_STRIP ]
        Table:           0
      - Index:           7
        Kind:            FUNCTION
        Name:            log
        Flags:           [ UNDEFINED, EXPLICIT_NAME ]
        Function:        0
    SegmentInfo:
      - Index:           0
        Name:            .rodata.name
        Alignment:       0
        Flags:           []
      - Index:           1
        Name:            .data.table
        Alignment:       2
        Flags:           []
  - Type:            CUSTOM
    Name:            target_features
    Features:
      - Prefix:          USED
        Name:            bulk-memory
      - Prefix:          USED
        Name:            bulk-memory-opt
      - Prefix:          USED
        Name:            call-indirect-overlong
      - Prefix:          USED
        Name:            multivalue
      - Prefix:          USED
        Name:            mutable-globals
      - Prefix:          USED
        Name:            nontrapping-fptoint
      - Prefix:          USED
        Name:            reference-types
      - Prefix:          USED
        Name:            sign-ext
...
