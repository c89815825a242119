--- !WASM
FileHeader:
  Version:         0x1
Sections:
  - Type:            TYPE
    Signatures:
      - Index:           0
        ParamTypes:      [ I32 ]
        ReturnTypes:     []
      - Index:           1
        Final:           false
        Fields:
          - Type:            I32
            Mutable:         true
      - Index:           2
        SuperType:       1
        Fields:
          - Type:            I32
            Mutable:         true
          - Type:            REF NULL 1
            Mutable:         false
      - Index:           3
        ParamTypes:      []
        ReturnTypes:     []
      - Index:           4
        ParamTypes:      []
        ReturnTypes:     [ I32 ]
  - Type:            IMPORT
    Imports:
      - Module:          env
        Field:           __linear_memory
        Kind:            MEMORY
        Memory:
          Minimum:         0x0
      - Module:          env
        Field:           __stack_pointer
        Kind:            GLOBAL
        GlobalType:      I32
        GlobalMutable:   true
  - Type:            FUNCTION
    FunctionTypes:   [ 3, 4 ]
  - Type:            TABLE
    Tables:
      - Index:           0
        ElemType:        REF NULL 1
        Limits:
          Minimum:         0x1
  - Type:            MEMORY
    Memories:
      - Minimum:         0x1
  - Type:            TAG
    TagTypes:        [ 0 ]
  - Type:            GLOBAL
    Globals:
      - Index:           1
        Type:            REF 2
        Mutable:         false
        InitExpr:
          Extended:        true
          Body:            4123D001FB00020B
  - Type:            DATACOUNT
    Count:           1
  - Type:            CODE
    Relocations:
      - Type:            R_MIRL_MEMARG_MEMORY_LEB
        Index:           1
        Offset:          0x7
      - Type:            R_WASM_TAG_INDEX_LEB
        Index:           0
        Offset:          0xE
      - Type:            R_WASM_GLOBAL_INDEX_LEB
        Index:           6
        Offset:          0x19
      - Type:            R_WASM_GLOBAL_INDEX_LEB
        Index:           3
        Offset:          0x23
      - Type:            R_WASM_TABLE_NUMBER_LEB
        Index:           2
        Offset:          0x29
      - Type:            R_WASM_TAG_INDEX_LEB
        Index:           0
        Offset:          0x36
      - Type:            R_WASM_FUNCTION_INDEX_LEB
        Index:           4
        Offset:          0x3D
      - Type:            R_WASM_GLOBAL_INDEX_LEB
        Index:           6
        Offset:          0x4B
      - Type:            R_WASM_TABLE_NUMBER_LEB
        Index:           2
        Offset:          0x56
      - Type:            R_MIRL_TYPE_OPERAND_LEB
        Index:           1
        Offset:          0x5D
    Functions:
      - Index:           0
        Locals:          []
        Body:            410028428180808000100880808080000B
      - Index:           1
        Locals:
          - Type:            I32
            Count:           2
        Body:            238080808000210041002381808080002680808080000240027F1F4001008080808000001080808080000B0C010B210120002480808080000B20014100258080808000FB028180808000006A0B
  - Type:            DATA
    Segments:
      - SectionOffset:   7
        InitFlags:       2
        MemoryIndex:     1
        Offset:
          Opcode:          I32_CONST
          Value:           16
        Content:         '07'
  - Type:            CUSTOM
    Name:            linking
    Version:         258
    SymbolTable:
      - Index:           0
        Kind:            TAG
        Name:            failure
        Flags:           [ BINDING_LOCAL ]
        Tag:             0
      - Index:           1
        Kind:            MEMORY
        Name:            scratch
        Flags:           [ BINDING_LOCAL ]
        Memory:          1
      - Index:           2
        Kind:            TABLE
        Name:            cells
        Flags:           [ BINDING_LOCAL ]
        Table:           0
      - Index:           3
        Kind:            GLOBAL
        Name:            first
        Flags:           [ BINDING_LOCAL ]
        Global:          1
      - Index:           4
        Kind:            FUNCTION
        Name:            fail
        Flags:           [ BINDING_LOCAL ]
        Function:        0
      - Index:           5
        Kind:            FUNCTION
        Name:            sum
        Flags:           [ BINDING_LOCAL, NO_STRIP ]
        Function:        1
      - Index:           6
        Kind:            GLOBAL
        Name:            __stack_pointer
        Flags:           [ UNDEFINED ]
        Global:          0
    DataSegments:    1
    ConstantSymbols: [ 1 ]
    Exports:
      - Name:            answer
        Symbol:          5
  - Type:            CUSTOM
    Name:            name
    DataSegmentNames:
      - Index:           0
        Name:            seed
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
        Name:            exception-handling
      - Prefix:          USED
        Name:            function-references
      - Prefix:          USED
        Name:            gc
      - Prefix:          USED
        Name:            multimemory
      - Prefix:          USED
        Name:            multivalue
      - Prefix:          USED
        Name:            reference-types
...
--- !NAMES
LocalNames:
  - Index:           1
    Names:
      - Index:           1
        Name:            seed
TypeNames:
  - Index:           1
    Name:            cell
  - Index:           2
    Name:            pair
FieldNames:
  - Index:           1
    Names:
      - Index:           0
        Name:            value
  - Index:           2
    Names:
      - Index:           0
        Name:            value
      - Index:           1
        Name:            next
...
