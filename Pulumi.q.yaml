encryptionsalt: v1:mwvPGcrhwAA=:v1:vgMhd0NJ8elExQ/x:A7IrIq2Xoj5ZZwVbQnc0gYMTuC+GqQ==
