# Hooks for Windows PowerShell 5.1 and PowerShell 7. A key loads the command into
# PSReadLine, which then runs it as if it had been typed. The daemon sets $__att
# to a table of Nonce, Id and File before this.
$__att.Loaded = $null
$__att.Ended = $false
$__att.Before = $null
$__att.Unstarted = 0 # the status of a line that ran nothing
$__att.Windows = [Environment]::OSVersion.Platform -eq 'Win32NT'
# Consoles older than Windows 11 24H2 send a marker on at once, but text only with their next frame.
$__att.Frames = $__att.Windows -and [Environment]::OSVersion.Version.Build -lt 26100

function global:__att_mark($kind, $status) {
    if ($__att.Frames -and $kind -ne 'L') { [Threading.Thread]::Sleep(50) }
    $directory = $ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath
    $Host.UI.Write("$([char]27)]133;att=$($__att.Nonce);$kind;$status;key;$($__att.Id);$directory$($__att.Nonce)$([char]7)")
}

# Both values persist across commands, so only a change is significant.
function global:__att_get_error_state {
    @{
        Code  = $ExecutionContext.SessionState.PSVariable.GetValue('global:LASTEXITCODE')
        Error = if ($global:Error.Count) { $global:Error[0] }
    }
}

function global:__att_status($succeeded) {
    if (-not $__att.Before) { return $__att.Unstarted }
    $last = Microsoft.PowerShell.Core\Get-History -Count 1
    if ($last -and $last.ExecutionStatus -eq 'Stopped' -and $last.EndExecutionTime -ge $__att.StartTime) { return 130 }
    if ($succeeded) { return 0 }
    $now = __att_get_error_state
    $newError = -not [object]::ReferenceEquals($now.Error, $__att.Before.Error)
    if (-not $now.Code -or ($newError -and $now.Code -eq $__att.Before.Code)) { return 1 }
    $now.Code
}

function global:__att_prompt {
    $__att_succeeded = $?
    $__att_status = __att_status $__att_succeeded
    # PSReadLine also asks for the prompt, to draw it again.
    if (-not $__att.Ended) { __att_mark D $__att_status }
    $__att.Ended = $true
    $__att_user_prompt = $function:prompt
    # This hands $? on to the user's prompt.
    if (-not $__att_succeeded) { Microsoft.PowerShell.Utility\Write-Error '' -ErrorAction Ignore }
    & $__att_user_prompt
}

function global:__att_read {
    # Elsewhere the editor first asks where the cursor is, and would take our key for the
    # answer. The daemon sees for itself there when it is ready.
    if ($__att.Windows) { __att_mark B 0 }
    $__att.Loaded = $null
    $__att_line = & $function:PSConsoleHostReadLine
    # The editor changes line ends and tabs.
    if ($null -ne $__att.Loaded) { $__att_line = $__att.Loaded }
    $__att.Ended, $__att.Before, $__att.Unstarted = $false, $null, 0
    $__att_errors = $null
    $__att_script = [Management.Automation.Language.Parser]::ParseInput("$__att_line", [ref]$null, [ref]$__att_errors)
    if ($__att_errors) {
        $__att.Unstarted = 1
    } elseif ($__att_script.UsingStatements -or -not $__att_script.EndBlock -or $__att_script.EndBlock.Statements) {
        $__att.Before, $__att.StartTime = (__att_get_error_state), [datetime]::Now
        __att_mark C 0
    }
    $__att_line
}

if (-not (Test-Path function:PSConsoleHostReadLine)) { Import-Module PSReadLine -Global }
Set-PSReadLineKeyHandler -Chord Ctrl+Alt+Shift+F12 -BriefDescription agent-tty -ScriptBlock {
    __att_mark L 0
    $line, $errors = [IO.File]::ReadAllText($__att.File), $null
    [void][Management.Automation.Language.Parser]::ParseInput($line, [ref]$null, [ref]$errors)
    if (@($errors | Where-Object IncompleteInput).Count) {
        __att_mark R 0
        return
    }
    $__att.Loaded = $line
    $typed = $null
    [Microsoft.PowerShell.PSConsoleReadLine]::GetBufferState([ref]$typed, [ref]$null)
    [Microsoft.PowerShell.PSConsoleReadLine]::Replace(0, $typed.Length, $line.Replace("`r", ''))
    [Microsoft.PowerShell.PSConsoleReadLine]::AcceptLine()
}
# An alias comes before a function, so the user may go on defining both functions as they like.
Set-Alias prompt __att_prompt -Scope Global
Set-Alias PSConsoleHostReadLine __att_read -Scope Global
