function [now, peak] = resident_mib()
status = fileread('/proc/self/status');
read = @(name) str2double(regexp(status, [name ':\s*(\d+)'], 'tokens', 'once'){1}) / 1024;
now = read('VmRSS');
peak = read('VmHWM');
end
